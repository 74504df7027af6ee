//! The CUDA text of declarations. `common/types.cuh` has the macros that expand it.

use std::ffi::CStr;
use std::fmt::Display;

pub const fn symbol(with_nul: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(with_nul.as_bytes()) {
        Ok(symbol) => symbol,
        Err(_) => panic!("a kernel's name ends in its only NUL"),
    }
}

pub fn constant(name: &str, rust_type: &str, value: impl Display) -> String {
    let cuda_type = if rust_type == "usize" { "u32" } else { rust_type };
    format!("[[maybe_unused]] constexpr {cuda_type} {name} = {value};\n")
}

pub fn enumeration(name: &str, integer: &str, variants: &[(&str, u64)]) -> String {
    let variants: String =
        variants.iter().map(|(name, value)| format!(" {name} = {value},")).collect();
    format!("enum class {name} : {integer} {{{variants} }};\n")
}

/// The members of a struct, and a check that they lie where the host puts them: end to end, either
/// in whole 64-bit words or in the `bytes` of a Rust struct without padding.
pub fn fields(name: &str, list: &str, bytes: Option<usize>) -> String {
    let (mut members, mut sum, mut checks) = (String::new(), String::from("0"), String::new());
    for Field { name, rust_type, .. } in parse(list) {
        members += &declarator(if rust_type == "bool" { "u64" } else { &rust_type }, &name);
        members += "; ";
        sum += &format!(" + sizeof({name})");
        checks += &format!(" && sizeof({name}) % 8 == 0");
    }
    let checks = bytes.map_or(checks, |bytes| format!(" && sizeof(*this) == {bytes}"));
    format!(
        "#define FIELDS_OF_{name} {members}__device__ void check_layout() const {{ \
         static_assert(sizeof(*this) == {sum}{checks}, \
         \"the host lays out {name} otherwise\"); }}\n"
    )
}

pub fn parameters(name: &str, list: &str) -> String {
    let parameter = |Field { mark, name, rust_type }| match mark.as_str() {
        "" => declarator(&rust_type, &name),
        "restrict" => declarator(&rust_type, &format!("__restrict__ {name}")),
        _ => format!("const __{mark}__ {}", declarator(&rust_type, &name)),
    };
    let parameters: Vec<_> = parse(list).map(parameter).collect();
    format!("#define PARAMETERS_OF_{name} {}\n", parameters.join(", "))
}

/// `#[mark] name: rust_type`, without spaces or lifetimes.
struct Field {
    mark: String,
    name: String,
    rust_type: String,
}

fn parse(list: &str) -> impl Iterator<Item = Field> {
    list.split(',').filter_map(|field| {
        let field =
            field.split_whitespace().collect::<String>().replace("<'a>", "").replace("'a", "");
        let (marked, rust_type) = field.split_once(':')?;
        let (mark, name) = marked.trim_start_matches("#[").split_once(']').unwrap_or(("", marked));
        Some(Field { mark: mark.into(), name: name.into(), rust_type: rust_type.into() })
    })
}

fn declarator(rust_type: &str, name: &str) -> String {
    if let Some((element, length)) = rust_type.strip_prefix('[').and_then(|it| it.split_once(';')) {
        return declarator(element, &format!("{name}[{}", length.trim_start_matches("dyn")));
    }
    match (rust_type.strip_prefix("*const"), rust_type.strip_prefix("*mut"), rust_type) {
        (Some(pointee), _, _) => format!("const {pointee}* {name}"),
        (_, Some(pointee), _) => format!("{pointee}* {name}"),
        (_, _, "usize") => format!("u64 {name}"),
        (_, _, "u128") => format!("Halves {name}"),
        _ => format!("{} {name}", rust_type.trim_start_matches("&dyn").trim_start_matches('&')),
    }
}
