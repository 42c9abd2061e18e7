//! Macros that stand in front of the C library's functions.

/// Defines functions that pass the next definition of their name, and their arguments, to `$body`.
macro_rules! hook {
    ($($name:ident),+: $body:ident $parameters:tt -> $result:ty, else $failure:expr) => {
        $(hook!(@one $name $body $parameters $result, $failure);)+
    };
    (@one $name:ident $body:ident ($($parameter:ident: $type:ty),*) $result:ty, $failure:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            static NEXT: crate::sys::Next = crate::sys::Next::new(concat!(stringify!($name), "\0"));
            unsafe { NEXT.get().map_or($failure, |real| $body(real, $($parameter),*)) }
        }
    };
}

/// Defines functions that evaluate an expression, and then call the next definition of their name.
///
/// Arguments that the expression does not need are passed on as whole words, whatever their type. So is the result.
macro_rules! before {
    ($([$($name:ident),+] $parameters:tt => $report:expr;)*) => {
        $($(before!(@one $name $parameters $report);)+)*
    };
    (@one $name:ident ($($parameter:ident: $type:ty),*) $report:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> isize {
            static NEXT: crate::sys::Next = crate::sys::Next::new(concat!(stringify!($name), "\0"));
            unsafe {
                $report;
                NEXT.get().map_or(-1, |real: unsafe extern "C" fn($($type),*) -> isize| real($($parameter),*))
            }
        }
    };
}
