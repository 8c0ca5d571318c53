"""The languages whose definitions are found, with the kinds of node that each one's tree-sitter grammar gives them."""

from typing import NamedTuple


class Language(NamedTuple):
    grammar: str
    containers: tuple[str, ...]  # classes and the like, whose members are definitions too
    functions: tuple[str, ...]


def _language(endings: str, grammar: str, containers: str, functions: str) -> dict[str, Language]:
    return dict.fromkeys(endings.split(), Language(grammar, tuple(containers.split()), tuple(functions.split())))


_SCRIPT_FUNCTIONS = "function_declaration generator_function_declaration method_definition variable_declarator pair"
_TYPESCRIPT = (
    "class_declaration abstract_class_declaration interface_declaration enum_declaration internal_module",
    f"{_SCRIPT_FUNCTIONS} public_field_definition",
)

LANGUAGES = {
    **_language("py pyi pyw", "python", "class_definition", "function_definition"),
    **_language("js mjs cjs jsx", "javascript", "class_declaration", f"{_SCRIPT_FUNCTIONS} field_definition"),
    **_language("ts mts cts", "typescript", *_TYPESCRIPT),
    **_language("tsx", "tsx", *_TYPESCRIPT),
    **_language(
        "java",
        "java",
        "class_declaration interface_declaration enum_declaration record_declaration",
        "method_declaration constructor_declaration",
    ),
    **_language("kt kts", "kotlin", "class_declaration object_declaration", "function_declaration"),
    **_language("scala sc", "scala", "class_definition object_definition trait_definition", "function_definition"),
    **_language(
        "cs",
        "csharp",
        "class_declaration interface_declaration struct_declaration record_declaration enum_declaration",
        "method_declaration constructor_declaration",
    ),
    **_language("c", "c", "struct_specifier enum_specifier", "function_definition"),
    **_language(
        "h cc cpp cxx hh hpp hxx cu ino",
        "cpp",
        "class_specifier struct_specifier enum_specifier",
        "function_definition",
    ),
    **_language("go", "go", "type_spec", "function_declaration method_declaration"),
    **_language("rs", "rust", "impl_item trait_item mod_item struct_item enum_item", "function_item macro_definition"),
    **_language("swift", "swift", "class_declaration protocol_declaration", "function_declaration init_declaration"),
    **_language("rb rake", "ruby", "class module", "method singleton_method"),
    **_language(
        "php",
        "php",
        "class_declaration interface_declaration trait_declaration enum_declaration",
        "function_definition method_declaration",
    ),
    **_language("lua", "lua", "", "function_declaration"),
    **_language("sh bash zsh", "bash", "", "function_definition"),
}
