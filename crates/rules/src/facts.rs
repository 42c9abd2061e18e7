//! The working memory.

use indexmap::IndexMap;
use proftune_base::memory;
use std::borrow::Cow;

/// A field of a fact.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Value {
    Number(f64),
    Text(String),
    Flag(bool),
}

macro_rules! values_from {
    ($($source:ty => $make:expr),*) => {
        $(impl From<$source> for Value {
            fn from(source: $source) -> Self {
                $make(source)
            }
        })*
    };
}
values_from!(
    f64 => Value::Number,
    u64 => |count| Value::Number(count as f64),
    usize => |count| Value::Number(count as f64),
    bool => Value::Flag,
    String => Value::Text,
    &str => |text: &str| Value::Text(text.into())
);

/// Something known: a kind, which rules match on, a name that no other fact has, and fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    kind: String,
    name: String,
    fields: Vec<(Cow<'static, str>, Value)>,
}

impl Fact {
    /// One with no fields yet.
    pub fn new(kind: &str, name: &str) -> Self {
        Fact { kind: kind.into(), name: name.into(), fields: Vec::new() }
    }

    /// One named `KIND/SUBJECT`, as the built-in facts are.
    #[doc(hidden)]
    pub fn about(kind: &str, subject: &str) -> Self {
        Self::new(kind, &format!("{kind}/{subject}"))
    }

    /// Sets a field. A number that is not finite is unknown, and leaves the field out.
    pub fn with(mut self, field: impl Into<Cow<'static, str>>, value: impl Into<Value>) -> Self {
        let (field, value) = (field.into(), value.into());
        self.fields.retain(|(known, _)| *known != field);
        if !matches!(value, Value::Number(number) if !number.is_finite()) {
            self.fields.push((field, value));
        }
        self
    }

    #[doc(hidden)]
    pub fn with_known(self, field: &'static str, value: Option<impl Into<Value>>) -> Self {
        value.into_iter().fold(self, |fact, value| fact.with(field, value))
    }

    /// Such as `event`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Such as `event/MPI_Wait()`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One field, if the fact has it.
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.fields().find(|&(known, _)| known == field).map(|(_, value)| value)
    }

    #[doc(hidden)]
    pub fn number(&self, field: &str) -> Option<f64> {
        if let Value::Number(number) = self.get(field)? { Some(*number) } else { None }
    }

    #[doc(hidden)]
    pub fn text(&self, field: &str) -> Option<&str> {
        if let Value::Text(text) = self.get(field)? { Some(text) } else { None }
    }

    /// In the order set.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.fields.iter().map(|(field, value)| (&**field, value))
    }

    /// About the memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        let texts = self.fields().map(|(_, value)| if let Value::Text(text) = value { text.len() + 32 } else { 0 });
        128 + 2 * self.name.len() + self.fields.capacity() * size_of::<(Cow<str>, Value)>() + texts.sum::<usize>()
    }

    /// Adds to a number, or to the end of some text.
    #[doc(hidden)]
    pub fn accumulate(&mut self, field: &str, more: Value) {
        match (self.fields.iter_mut().find(|(known, _)| known == field), more) {
            (Some((_, Value::Number(sum))), Value::Number(more)) => *sum += more,
            (Some((_, Value::Text(text))), Value::Text(more)) => memory::push_str(text, &more),
            (Some(_), _) => {}
            (None, first) => self.fields.push((field.to_owned().into(), first)),
        }
    }
}

/// The facts that rules work on.
#[derive(Clone, Debug, Default)]
pub struct FactBase(IndexMap<String, Fact>);

impl FactBase {
    /// Adds a fact, in place of any with the same name.
    pub fn assert(&mut self, fact: Fact) {
        memory::claim(fact.bytes());
        memory::reserve(&mut self.0, 1);
        self.0.insert(fact.name.clone(), fact);
    }

    /// Takes out the fact with this name.
    pub fn remove(&mut self, name: &str) -> Option<Fact> {
        self.0.shift_remove(name)
    }

    /// The fact with this name.
    pub fn get(&self, name: &str) -> Option<&Fact> {
        self.0.get(name)
    }

    /// In the order asserted.
    pub fn iter(&self) -> impl Iterator<Item = &Fact> {
        self.0.values()
    }

    /// Makes way for a newer result, whose facts would otherwise mix with an older one's.
    #[doc(hidden)]
    pub fn forget(&mut self, kinds: &[&str]) {
        self.0.retain(|_, fact| !kinds.contains(&fact.kind()));
    }
}

impl Extend<Fact> for FactBase {
    fn extend<T: IntoIterator<Item = Fact>>(&mut self, facts: T) {
        facts.into_iter().for_each(|fact| self.assert(fact));
    }
}
