//! The kinds of value that a trial holds.

/// Which of an event's values is meant. The numbers are PerfExplorer's type codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ValueType {
    /// A metric, with what the event called.
    Inclusive = 0,
    /// A metric, without what the event called.
    #[default]
    Exclusive = 1,
    /// The times that the event ran; for a sample, the number of samples.
    Calls = 2,
    /// The calls that it made to other events.
    Subroutines = 3,
    /// How many values a user event recorded.
    UserEventCount = 4,
    /// The greatest of them.
    UserEventMax = 5,
    /// The least of them.
    UserEventMin = 6,
    /// Their mean.
    UserEventMean = 7,
    /// The sum of their squares.
    UserEventSumOfSquares = 8,
    /// A metadata field, named in the event's place.
    Metadata = 12,
}
use ValueType::*;

impl ValueType {
    /// In the order of the codes.
    pub const ALL: &[Self] = &[
        Inclusive,
        Exclusive,
        Calls,
        Subroutines,
        UserEventCount,
        UserEventMax,
        UserEventMin,
        UserEventMean,
        UserEventSumOfSquares,
        Metadata,
    ];
    /// In the order of TAU's text and XML files.
    #[doc(hidden)]
    pub const OF_USER_EVENTS: [Self; 5] =
        [UserEventCount, UserEventMax, UserEventMin, UserEventMean, UserEventSumOfSquares];

    /// PerfExplorer's word, such as `EXCLUSIVE`.
    pub fn name(self) -> &'static str {
        self.c_name().to_str().unwrap_or_default()
    }

    #[doc(hidden)]
    pub fn c_name(self) -> &'static std::ffi::CStr {
        match self {
            Inclusive => c"INCLUSIVE",
            Exclusive => c"EXCLUSIVE",
            Calls => c"CALLS",
            Subroutines => c"SUBROUTINES",
            UserEventCount => c"USEREVENT_NUMEVENTS",
            UserEventMax => c"USEREVENT_MAX",
            UserEventMin => c"USEREVENT_MIN",
            UserEventMean => c"USEREVENT_MEAN",
            UserEventSumOfSquares => c"USEREVENT_SUMSQR",
            Metadata => c"METADATA",
        }
    }

    #[doc(hidden)]
    pub fn has_metric(self) -> bool {
        matches!(self, Inclusive | Exclusive)
    }

    pub(crate) fn is_of_user_event(self) -> bool {
        Self::OF_USER_EVENTS.contains(&self)
    }

    /// The type that says how often an event with this one occurred.
    pub(crate) fn count(self) -> Self {
        if self.is_of_user_event() { UserEventCount } else { Calls }
    }

    /// Whether a sum of such values means something, and so whether a thread without one can count as 0.
    pub(crate) fn adds_up(self) -> bool {
        !matches!(self, UserEventMax | UserEventMin | UserEventMean | Metadata)
    }
}

impl std::str::FromStr for ValueType {
    type Err = super::Error;

    /// Reads a type's name in any letter case.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL.iter().copied().find(|known| known.name().eq_ignore_ascii_case(text)).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|known| known.name().to_lowercase()).collect();
            super::Error::Argument(format!("{text:?} is not a type; the types are {}", names.join(", ")))
        })
    }
}
