"""What the C++ headers declare, as it is written there, without bodies or parameters' names."""

import re

import tree_sitter
import tree_sitter_cpp

PARSER = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))
CLASSES = ("class_specifier", "struct_specifier")
LEFT_OUT = ("comment", "compound_statement", "field_initializer_list", "field_declaration_list")
DECLARATIONS = (
    "alias_declaration",
    "concept_definition",
    "declaration",
    "field_declaration",
    "friend_declaration",
    "function_definition",
    "using_declaration",
)


def child(node, field):
    return node.child_by_field_name(field)


def is_parameter_name(node):
    above = node.parent
    while above.type.endswith("declarator"):
        node, above = above, above.parent
    return above.type.endswith("parameter_declaration") and child(above, "declarator") == node


def is_field(node):
    while node and node.type in ("field_declaration", "pointer_declarator", "array_declarator"):
        node = child(node, "declarator")
    return node and node.type == "field_identifier"


def tokens(node):
    if node.type in LEFT_OUT or (node.type == "identifier" and is_parameter_name(node)):
        return []
    if not node.children or node.type.endswith("literal"):
        return [node.text.decode()]
    return [token for each in node.children for token in tokens(each)]


def spelt(*nodes):
    text = " ".join(token for node in nodes for token in tokens(node)).removesuffix(" ;")
    return re.sub(r"(?<=::|.[(<\[{~]) | (?=::|[(),<>\[\]{}&*]|\.\.\.)", "", text)


def members(body, scope, public):
    """Fields are numbered, since initialisers and structured bindings rely on their order."""
    position = 0
    for node in body.named_children:
        if node.type == "access_specifier":
            public = node.text == b"public"
        elif public and is_field(node):
            yield f"{scope}: field {position} is {spelt(node)}"
            position += 1
        elif public:
            yield from declared(node, scope)


def declared(node, scope, template=()):
    if node.type == "field_declaration" and not child(node, "declarator"):
        node = child(node, "type")  # a class within a class
    body = child(node, "body")
    name = child(node, "name") and spelt(child(node, "name"))
    if node.type == "namespace_definition":
        if "detail" not in name:
            for each in body.named_children:
                yield from declared(each, name)
    elif node.type == "template_declaration":
        yield from declared(node.children[-1 - (node.children[-1].type == ";")], scope, node)
    elif node.type == "enum_specifier":
        values = [each for each in body.named_children if each.type == "enumerator"]
        yield from (f"{scope}::{name}: value {i} is {spelt(v)}" for i, v in enumerate(values))
    elif node.type in CLASSES and body:
        yield f"{scope}: {spelt(template or node)}"
        yield from members(body, f"{scope}::{name}", node.type == "struct_specifier")
    elif node.type in DECLARATIONS and "detail::" not in spelt(node):
        yield f"{scope}: {spelt(template or node)}"


def header_facts(name, text):
    for macro in re.findall(r"(?m)^#define (?!SPARSA_API|SPARSA_DETAIL)(\w+(?:\(.*?\))?)", text):
        yield f"defines {macro}"
    for other in re.findall(r"#include <sparsa/(.*)>", text):
        if name in ("sparsa.hpp", "mpi.hpp"):
            yield f"includes {other}"
    text = re.sub(r"(?s)#ifdef __CUDACC__.*?#endif|SPARSA_API |SPARSA_PORTABLE ", "", text)
    root = PARSER.parse(re.sub(r"(?m)^#.*", "", text).encode()).root_node
    for node in root.named_children:
        yield from declared(node, "")


def facts(root):
    for header in (root / "include/sparsa").glob("*.hpp"):
        yield from (
            f"{header.name} {fact}" for fact in header_facts(header.name, header.read_text())
        )
