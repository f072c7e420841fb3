"""What each language calls its definitions, tests and skips. A new language is one more row."""

from typing import NamedTuple

from edikt_git.phrases import words
from edikt_git.source.roles import GRAMMAR_OF


class Language(NamedTuple):
    """Sets hold tree-sitter node kinds. Strings are patterns; an empty one matches nothing."""

    name: str  # ast-grep's.
    functions: frozenset[str]
    types: frozenset[str]
    values: frozenset[str]  # Whatever else gives a name a meaning: variables, fields, keys, aliases.
    calls: frozenset[str]
    test_name: str = ""  # The name of a test, in a test file.
    test_mark: str = ""  # An attribute that makes a function a test, in any file.
    test_call: str = ""  # The start of a call whose block is a test,
    suite_call: str = ""  # or a group of tests.
    skip_mark: str = ""  # In the heading of a test, or of what holds it.
    skip_statement: str = ""  # At the top level of a test or a file.
    assertion: str = ""  # The start of a call that can fail a test, beyond the words that all languages use.
    exempt: str = ""  # In the heading of a function, or of its type, that is meant to have no body.


_SCRIPT = Language(
    "javascript",
    words("""
        function_declaration generator_function_declaration method_definition arrow_function function_expression
    """),
    words("class_declaration"),
    words("""variable_declarator pair assignment_expression field_definition export_specifier object_pattern
             member_expression"""),
    words("call_expression throw_statement"),
    test_call=r"(?:Deno\.)?[xf]?(?:it|test|specify)(?:\.(?:only|skip|todo|fixme|concurrent|serial|each|for"
    r"|skipIf|runIf|failing|fails))*\s*[(`]",
    suite_call=r"(?:test\.)?[xf]?(?:describe|context|suite)\b",
    skip_mark=r"^x|^[\w.]+\.(?:skip|todo|fixme|failing|fails)\b|^[\w.]+\.skipIf\(true\)|[{,]\s*(?:skip"
    r"|todo):\s*(?:true|['\"])",
    skip_statement=r"(?:return )?(?:\w+\.(?:skip|todo|fixme)|pending)\((?:true\b|\)|['\"][^'\"]*['\"]\))",
    assertion=r"t\.\w+\(|cy\.|[\w.]*(?:get|find)(?:All)?By|[\w.]*waitFor",
    exempt=r"^(?:\w+ )*constructor\b",
)  # fmt: skip
_TYPED = _SCRIPT._replace(
    name="typescript",
    functions=_SCRIPT.functions | words("method_signature abstract_method_signature function_signature"),
    types=words("""
        class_declaration abstract_class_declaration interface_declaration type_alias_declaration
        enum_declaration
    """),
    values=_SCRIPT.values | words("public_field_definition property_signature enum_body enum_assignment"),
)  # fmt: skip

LANGUAGES = (
    Language(
        "python", words("function_definition"), words("class_definition"),
        words("assignment attribute aliased_import keyword_argument"),
        words("call assert_statement raise_statement"),
        test_name=r"test",
        skip_mark=r"@[\w.]*\b(?:skip|xfail|expectedFailure)\b|@[\w.]*\bskip[iI]f\(\s*(?:True|1)\b",
        skip_statement=r"(?:pytest\.(?:skip|xfail)|self\.skipTest|raise [\w.]*SkipTest"
        r"|pytestmark = \[?pytest\.mark\.skip)\b",
        assertion=r"raise\b|pytest\.(?:warns|deprecated_call)",
        exempt=r"@[\w.]*(?:abstract\w+|overload|group|callback|hookspec)\b|\bProtocol\b",
    ),
    _SCRIPT,
    _TYPED,
    _TYPED._replace(name="tsx"),
    Language(
        "go", words("function_declaration method_declaration method_elem"),
        words("type_spec type_alias"),
        words("var_spec const_spec field_declaration expression_list"),
        words("call_expression"),
        test_name=r"Test(?!Main$)(?![a-z])",
        skip_statement=r"\w+(?:\.T\(\))?\.Skip(?:f|Now)?\(",
        # A helper that is handed `t` can fail the test.
        assertion=r"\w+\.(?:Error|Fatal)f?\([^)]|(?:s|suite)\.[A-Z]|[\w.]+\((?:\w+, )?t[,)]"
        r"|t\.Run\([^,]+, [\w.]+\)",
    ),
    Language(
        "rust", words("function_item function_signature_item"),
        words("struct_item enum_item trait_item type_item union_item mod_item"),
        words("""
            const_item static_item field_declaration enum_variant let_declaration macro_definition use_as_clause
        """),
        words("call_expression macro_invocation try_expression"),
        test_mark=r"#\[(?:\w+::)*(?:test|rstest|test_case)\b",
        skip_mark=r"#\[ignore\b",
        assertion=r"(?s:.*)(?:\?|\.unwrap(?:_err)?\(\))$",
    ),
    Language(
        "csharp", words("method_declaration local_function_statement"),
        words("""
            class_declaration interface_declaration struct_declaration enum_declaration record_declaration
            delegate_declaration
        """),
        words("variable_declarator property_declaration enum_member_declaration parameter"),
        words("invocation_expression throw_statement"),
        test_mark=r"[\[,]\s*\w*(?:Fact|Theory|Test|TestMethod|TestCase)\b",
        skip_mark=r"\bSkip\s*=\s*\"|[\[,]\s*Ignore\b",
        skip_statement=r"Assert\.(?:Ignore|Inconclusive|Skip)\(|Skip\.If\(true",
        assertion=r"[\w.]+\.(?:DidNot)?Received?\(",
        exempt=r"\bvirtual\b",
    ),
    Language(
        "swift", words("function_declaration protocol_function_declaration"),
        words("class_declaration protocol_declaration typealias_declaration"),
        words("pattern enum_entry"),
        words("call_expression macro_invocation"),
        test_name=r"test", test_mark=r"@Test\b",
        skip_mark=r"\.disabled\((?!if)",
        skip_statement=r"throw XCTSkip\b|try XCTSkip(?:If\(true|Unless\(false)",
    ),
    Language(
        "java", words("method_declaration"),
        words("""
            class_declaration interface_declaration enum_declaration record_declaration
            annotation_type_declaration
        """),
        words("variable_declarator enum_constant formal_parameter"),
        words("method_invocation assert_statement throw_statement"),
        test_mark=r"@(?:[\w.]+\.)?(?:Parameterized|Repeated)?Test\b",
        skip_mark=r"@(?:[\w.]+\.)?(?:Disabled|Ignore)\b|\benabled\s*=\s*false",
        skip_statement=r"(?:\w+\.)?assume(?:True\(false|False\(true)",
    ),
    Language(
        "ruby", words("method singleton_method"), words("class module"),
        words("assignment alias argument_list"),
        words("call"),
        test_name=r"test_",
        test_call=r"x?(?:it|specify|test|scenario|example)[ (]+['\"{d]",
        suite_call=r"(?:RSpec\.)?x?(?:describe|context|feature)\b",
        skip_mark=r"^x|,\s*(?::skip\b|skip:\s*(?:true|['\"]))",
        skip_statement=r"(?:skip|pending)\b(?!.*\b(?:if|unless)\b)",
        assertion=r"refute|flunk|[\w.]+\.wont_",
    ),
)  # fmt: skip
BY_SUFFIX = {
    suffix: language
    for language in LANGUAGES
    for suffix, grammar in GRAMMAR_OF.items()
    if grammar == language.name and suffix != "pyi"  # Every body in a .pyi file is a stub on purpose.
}


def language_of(path: str) -> Language | None:
    return BY_SUFFIX.get(path.rpartition(".")[2])


def family(path: str) -> str:
    """The same for files that may stand in for each other, such as JavaScript's and TypeScript's."""
    language = language_of(path)
    return "script" if language and language.calls is _SCRIPT.calls else path.rpartition(".")[2]
