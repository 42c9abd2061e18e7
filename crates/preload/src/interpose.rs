//! The ways to stand in front of another library's function.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A C string, or null.
pub type Text = *const c_char;
/// An argument that is passed on whole, whatever its type.
pub type Word = usize;

/// The definition that a hook of the C library stands in front of.
pub struct Next(&'static CStr, AtomicUsize);

const UNRESOLVED: usize = 1;

impl Next {
    pub const fn new(name: &'static CStr) -> Self {
        Next(name, AtomicUsize::new(UNRESOLVED))
    }

    /// Zero if there is none.
    #[inline]
    pub fn address(&self) -> usize {
        if self.1.load(Relaxed) == UNRESOLVED {
            self.1.store(symbol(libc::RTLD_NEXT, self.0), Relaxed);
        }
        self.1.load(Relaxed)
    }
}

/// The address of a name behind one of the loader's handles, or zero.
#[cold]
pub fn symbol(handle: *mut c_void, name: &CStr) -> usize {
    // SAFETY: the name is a C string.
    let address = unsafe { libc::dlsym(handle, name.as_ptr()) };
    if address.is_null() {
        // SAFETY: it takes no arguments. The failure must not show in the program's own next `dlerror`.
        unsafe { libc::dlerror() };
    }
    address as usize
}

/// # Safety
/// `address` must be zero, or a function whose pointer type is `F`.
pub unsafe fn function<F: Copy>(address: usize) -> Option<F> {
    (address != 0).then(|| unsafe { std::mem::transmute_copy(&address) })
}

/// What a hook returns when the C library lacks its function.
pub trait Failure {
    const FAILURE: Self;
}

impl Failure for c_int {
    const FAILURE: Self = -1;
}

impl Failure for isize {
    const FAILURE: Self = -1;
}

impl<T> Failure for *mut T {
    const FAILURE: Self = std::ptr::null_mut();
}

/// An identifier as a C string.
macro_rules! c_name {
    ($name:ident) => {
        const {
            match std::ffi::CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
                Ok(name) => name,
                Err(_) => unreachable!(),
            }
        }
    };
}

/// The address of the next definition of a name, or zero.
///
/// It is looked up when the preload is loaded. `dlsym` allocates and takes the loader's lock, so it could hang a signal
/// handler or the child of a `vfork`.
macro_rules! next {
    ($name:ident) => {{
        static NEXT: crate::interpose::Next = crate::interpose::Next::new(c_name!($name));
        extern "C" fn resolve() {
            NEXT.address();
        }
        #[used]
        #[unsafe(link_section = ".init_array")]
        static ON_LOAD: extern "C" fn() = resolve;
        NEXT.address()
    }};
}

/// Defines hooks of the C library, whose body gets the real function.
macro_rules! around {
    ($([$($name:ident),+] $parameters:tt -> $result:ty = |$real:ident| $body:expr;)*) => {
        $($(around!(@one $name $parameters $result, $real, $body);)+)*
    };
    (@one $name:ident ($($parameter:ident: $type:ty),*) $result:ty, $real:ident, $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            let address = next!($name);
            unsafe {
                let Some($real) = crate::interpose::function::<unsafe extern "C" fn($($type),*) -> $result>(address) else {
                    crate::nesting::set_errno(libc::ENOSYS);
                    return crate::interpose::Failure::FAILURE;
                };
                $body
            }
        }
    };
}

/// Defines hooks of the C library that evaluate an expression, and then call the real function.
macro_rules! before {
    ($([$($name:ident),+]($($parameter:ident: $type:ty),*) => $report:expr;)*) => {
        around! {$(
            [$($name),+]($($parameter: $type),*) -> isize = |real| {
                $report;
                real($($parameter),*)
            };
        )*}
    };
}

/// Exports a function that asks `$route` where to go, and jumps there with its arguments and its stack untouched.
///
/// That passes on any signature, even a variadic or an unknown one. `$route` gets the return address and the first
/// argument. Other processors pass on the declared parameters.
macro_rules! export_routed {
    ($name:ident($($parameter:ident: $type:ty),*) -> $result:ty, $route:ident) => {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!("lea r11, [rip + {}]", "jmp {}", sym $route, sym crate::interpose::dispatch);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(
                "adrp x9, {0}", "add x9, x9, :lo12:{0}", "b {1}", sym $route, sym crate::interpose::dispatch
            );
        }

        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            let mut frames = [std::ptr::null_mut(); 2];
            unsafe {
                libc::backtrace(frames.as_mut_ptr(), 2);
                let target: unsafe extern "C" fn($($type),*) -> $result = std::mem::transmute($route(frames[1] as usize, [$($parameter as usize,)* 0][0]));
                target($($parameter),*)
            }
        }
    };
}

/// Calls the route in `r11` with every argument register saved, and jumps to its result.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub unsafe extern "C" fn dispatch() {
    std::arch::naked_asm!(
        ".cfi_startproc; sub rsp, 184; .cfi_adjust_cfa_offset 184",
        ".irp n, 0,1,2,3,4,5,6,7; movaps [rsp + 16 * \\n], xmm\\n; .endr",
        "mov [rsp + 128], rdi; mov [rsp + 136], rsi; mov [rsp + 144], rdx; mov [rsp + 152], rcx",
        "mov [rsp + 160], r8; mov [rsp + 168], r9; mov [rsp + 176], rax",
        "mov rsi, rdi; mov rdi, [rsp + 184]; call r11; mov r11, rax",
        ".irp n, 0,1,2,3,4,5,6,7; movaps xmm\\n, [rsp + 16 * \\n]; .endr",
        "mov rdi, [rsp + 128]; mov rsi, [rsp + 136]; mov rdx, [rsp + 144]; mov rcx, [rsp + 152]",
        "mov r8, [rsp + 160]; mov r9, [rsp + 168]; mov rax, [rsp + 176]",
        "add rsp, 184; .cfi_adjust_cfa_offset -184; jmp r11; .cfi_endproc",
    );
}

/// Calls the route in `x9` with every argument register saved, and jumps to its result.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
pub unsafe extern "C" fn dispatch() {
    std::arch::naked_asm!(
        ".cfi_startproc; stp x29, x30, [sp, #-224]!; .cfi_def_cfa_offset 224; .cfi_offset x30, -216",
        "stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]; str x8, [sp, #80]",
        "stp q0, q1, [sp, #96]; stp q2, q3, [sp, #128]; stp q4, q5, [sp, #160]; stp q6, q7, [sp, #192]",
        "mov x1, x0; mov x0, x30; blr x9; mov x16, x0",
        "ldp x0, x1, [sp, #16]; ldp x2, x3, [sp, #32]; ldp x4, x5, [sp, #48]; ldp x6, x7, [sp, #64]; ldr x8, [sp, #80]",
        "ldp q0, q1, [sp, #96]; ldp q2, q3, [sp, #128]; ldp q4, q5, [sp, #160]; ldp q6, q7, [sp, #192]",
        "ldp x29, x30, [sp], #224; .cfi_def_cfa_offset 0; .cfi_restore x30; br x16; .cfi_endproc",
    );
}
