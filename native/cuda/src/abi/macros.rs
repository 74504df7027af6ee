//! Turns declarations into Rust items, and into calls that write their CUDA text.

/// Takes the name of each kernel file, and its declarations in braces.
macro_rules! declarations {
    ($($file:literal {$(
        $kind:ident $name:ident $(<$life:lifetime>)?
        $(: $type:ident $(= $value:expr;)?)? $({ $($body:tt)* })? $(($($parameters:tt)*);)?
    )*})*) => {
        $($(item!(
            $kind $name $(<$life>)? $(: $type $(= $value)?)?
            $({ $($body)* })? $({ $($parameters)* })?
        );)*)*

        pub(super) fn texts() -> Vec<(&'static str, String)> {
            use $crate::abi::cuda;
            vec![$(($file, [$(
                text!($kind $name $($type)? $($($body)*)? $($($parameters)*)?)
            ),*].concat())),*]
        }
    };
}

macro_rules! item {
    (const $name:ident: $type:ident = $value:expr) => {
        pub(crate) const $name: $type = $value;
    };
    (enum $name:ident: $type:ident { $($variant:ident),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum $name { $($variant),* }
        item!(core_enum $name: $type { $($variant),* });
    };
    (core_enum $name:ident: $type:ident { $($variant:ident),* $(,)? }) => {
        impl $crate::driver::Argument for $name {
            fn append(&self, words: &mut Vec<u64>) {
                // The match fails to compile if the declaration lacks a variant.
                words.push(match self { $(Self::$variant => Self::$variant as u64),* });
            }
        }
    };
    (pod $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(crate) struct $name { $(pub $field: $type),* }
    };
    ($kind:ident $name:ident $(<$life:lifetime>)? {$(
        $(#[$mark:ident])? $field:ident:
        $(& $borrowed:ident)? $(* $access:ident $pointee:ident)? $([$($array:tt)+])?
        $($plain:ident $(<$own:lifetime>)?)?
    ),* $(,)?}) => {
        item!(@$kind $name $(<$life>)? {$($field: rust_type!(
            $(& $borrowed)? $(* $access $pointee)? $([$($array)+])? $($plain $(<$own>)?)?
        )),*});
    };
    (@struct $name:ident $(<$life:lifetime>)? { $($field:ident: $type:ty),* }) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name $(<$life>)? { $(pub $field: $type),* }

        impl $(<$life>)? $crate::driver::Argument for $name $(<$life>)? {
            fn append(&self, words: &mut Vec<u64>) {
                $($crate::driver::Argument::append(&self.$field, words);)*
            }
        }
    };
    (@kernel $name:ident { $($field:ident: $type:ty),* }) => {
        #[allow(non_camel_case_types, reason = "one search finds the kernel and its launches")]
        pub(crate) struct $name<'a> { $(pub $field: $type),* }

        impl $crate::driver::Kernel for $name<'_> {
            fn name(&self) -> &'static std::ffi::CStr {
                const { $crate::abi::cuda::symbol(concat!(stringify!($name), "\0")) }
            }

            fn arguments(&self) -> impl AsRef<[&dyn $crate::driver::Argument]> {
                [$(&self.$field as &dyn $crate::driver::Argument),*]
            }
        }
    };
}

macro_rules! rust_type {
    (u32) => { usize };
    (&dyn $name:ident) => { &'a dyn $crate::driver::Argument };
    (&$name:ident) => { &'a $name };
    (*$access:ident $pointee:ident) => { &'a warpfold_core::Buffer };
    ([*$access:ident $pointee:ident; $($length:tt)+]) => {
        rust_type!([&'a warpfold_core::Buffer; $($length)+])
    };
    ([$element:ty; dyn $length:ident]) => { &'a [$element] };
    ($same:ty) => { $same };
}

macro_rules! text {
    (const $name:ident $type:ident) => {
        cuda::constant(stringify!($name), stringify!($type), $name)
    };
    (enum $($rest:tt)*) => {
        text!(core_enum $($rest)*)
    };
    (core_enum $name:ident $type:ident $($variant:ident),* $(,)?) => {
        cuda::enumeration(
            stringify!($name),
            stringify!($type),
            &[$((stringify!($variant), $name::$variant as u64)),*],
        )
    };
    (pod $name:ident $($body:tt)*) => {
        cuda::fields(stringify!($name), stringify!($($body)*), Some(size_of::<$name>()))
    };
    (struct $name:ident $($body:tt)*) => {
        cuda::fields(stringify!($name), stringify!($($body)*), None)
    };
    (kernel $name:ident $($body:tt)*) => {
        cuda::parameters(stringify!($name), stringify!($($body)*))
    };
}
