"""The Rust declarations, as a crate of one file."""

from api import NOTICE, Item, Type, by_name, markdown, prefixed, wrapped

PRIMITIVES = {
    "char": "c_char",
    "double": "f64",
    "float": "f32",
    "int32_t": "i32",
    "int64_t": "i64",
    "uint32_t": "u32",
    "uint64_t": "u64",
    "void": "c_void",
}
KEYWORDS = {"as", "async", "box", "fn", "impl", "in", "loop", "match", "mod", "move", "ref", "type"}

OPENING = """
#![allow(non_camel_case_types)]

use std::mem::{size_of, zeroed};
use std::os::raw::{c_char, c_void};
"""


def type_of(spelling: str) -> str:
    type = Type(spelling)
    text = PRIMITIVES.get(type.base, type.base)
    for const in type.const[:-1]:
        text = f"*{'const' if const else 'mut'} {text}"
    return f"[{text}; {type.length}]" if type.length else text


def typed(item: Item) -> str:
    return f"{'r#' * (item['name'] in KEYWORDS)}{item['name']}: {type_of(item['type'])}"


def documentation(item: Item, indent: str = "") -> list[str]:
    return prefixed(indent + "/// ", markdown(item["comment"]))


def signature(opening: str, item: Item, closing: str) -> list[str]:
    returns = "" if item["returns"] == "void" else f" -> {type_of(item['returns'])}"
    return wrapped(opening, [typed(each) for each in item["parameters"]], f"){returns}{closing}")


def struct_lines(struct: Item) -> list[str]:
    name = struct["name"]
    lines = ["#[repr(C)]", "#[derive(Clone, Copy, Debug)]", f"pub struct {name} {{"]
    for field in struct["fields"]:
        lines += [*documentation(field, "    "), f"    pub {typed(field)},"]
    value = "unsafe { zeroed() }"
    if "struct_size" in by_name(struct["fields"]):
        value = f"Self {{ struct_size: size_of::<Self>() as i64, ..{value} }}"
    return [
        *lines,
        "}",
        f"const _: () = assert!(size_of::<{name}>() == {struct['size']});",
        f"impl Default for {name} {{",
        f"    fn default() -> Self {{\n        {value}\n    }}",
        "}",
    ]


def write(api: Item) -> str:
    lines = [f"// {NOTICE}", "", "//! ```text", *prefixed("//! ", api["comment"]), "//! ```"]
    lines += OPENING.splitlines()
    for enum in api["enums"]:
        lines += ["", *documentation(enum), f"pub type {enum['name']} = {type_of(enum['type'])};"]
        for each in enum["values"]:
            lines += documentation(each)
            lines.append(f"pub const {each['name']}: {enum['name']} = {each['value']};")
    for handle in api["handles"]:
        lines += ["", *documentation(handle), "#[repr(C)]"]
        lines.append(f"pub struct {handle['name']} {{\n    _opaque: [u8; 0],\n}}")
    for struct in api["structs"]:
        lines += ["", *documentation(struct), *struct_lines(struct)]
    for callback in api["callbacks"]:
        lines += ["", *documentation(callback), f"pub type {callback['name']} ="]
        lines += signature('    Option<unsafe extern "C" fn(', callback, ">;")
    lines += ["", '#[link(name = "sparsa")]', 'extern "C" {']
    for function in api["functions"]:
        lines += documentation(function, "    ")
        lines += [*signature(f"    pub fn {function['name']}(", function, ";"), ""]
    return "\n".join(lines) + "}\n"
