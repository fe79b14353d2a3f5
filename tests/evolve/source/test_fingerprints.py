import pytest

from evolve.source.languages import PYTHON, Language


@pytest.mark.parametrize(
    ("extension", "first", "second"),
    [
        (".py", "x = f(1, 'a')", '# note\n\nx = f(\n    1,\n    "a",\n)  # more\r\n'),
        (".py", "f(1)\nx = 2  # tune 1..9: depth", "# why\nf(\n    1,\n)\nx=2 #tune 1 .. 9: plies"),
        (".py", "x = 2", "x = 2  # tune this later"),
        (".cpp", "int main(){return 0;}", "/* a */ int main() {\n  return 0;  // b\n}"),
        (".cpp", "#define N 1\nint x=-N;", "#define  N 1  // one\n\nint x = -N;\n"),
        (".rs", "fn f<'a>(x:&'a u8){}", "fn f<'a>(x: &'a u8) {\n}  // it's empty"),
        (".java", "class A{int x=1;}", "/** A. */\nclass A {\n  int x = 1;\n}"),
        (".go", "x:=1\ny:=2", "x := 1 // one\n\n\ty := 2\n"),
        (".js", "let x = 1\nf(x)", "// one\n  let x = 1 // a\n\nf(x)\n"),
        (".sh", "x=1\necho $x", "# one\nx=1  # it's one\n\necho $x\n"),
        (".txt", "Be brief.", "Be brief.\n"),
    ],
)
def test_comments_and_layout_with_no_meaning_are_set_aside(extension, first, second):
    assert Language(extension).fingerprint(first) == Language(extension).fingerprint(second)


@pytest.mark.parametrize(
    ("extension", "first", "second"),
    [
        (".py", "x = '# a'", "x = '# b'"),
        (".py", "if a:\n    b\n    c", "if a:\n    b\nc"),
        (".py", "x = 1", "x = 1.0"),
        (".cpp", 'puts("a b");', 'puts("a  b");'),
        (".cpp", 'puts("//a");', 'puts("//b");'),
        (".cpp", "#define N 1\n", "#define N 2\n"),
        (".cpp", "#include <map>\n", "#include <set>\n"),
        (".cpp", "#define F(x) 1\n", "#define F (x) 1\n"),
        (".cpp", "#define A 1\n+2", "#define A 1 +2"),
        (".cpp", "x = a + ++b;", "x = a++ + b;"),
        (".cpp", 's = R"(" a\n b)";', 's = R"(" a\nb)";'),
        (".cpp", "// a \\\nf();", "// a\nf();"),
        (".cpp", "#define S(x) #x\nS(a+b)", "#define S(x) #x\nS(a + b)"),
        (".rs", '/* /* */ " */ f("a b")', '/* /* */ " */ f("a  b")'),
        (".go", "return\nf()", "return f()"),
        (".go", "//go:noinline\nfunc f() {}", "func f() {}"),
        (".go", '// int x = 1;\nimport "C"', '// int x = 2;\nimport "C"'),
        (".js", "return\nx", "return x"),
        (".js", "s = /a b/", "s = /a  b/"),
        (".js", "s = `${f(`\n a`)}`", "s = `${f(`\na`)}`"),
        (".rb", "a\n-b", "a -b"),
        (".sh", "echo a\necho b", "echo a echo b"),
        (".sh", "x=1", "x = 1"),
        (".sh", "echo a#b", "echo a#c"),
        (".sh", "#!/bin/sh\necho", "#!/bin/bash\necho"),
        (".sh", "cat <<x\n# a\nx", "cat <<x\n# b\nx"),
        (".yaml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
        (".mk", "a:\n\tb", "a:\nb"),
        (".hs", "f = do\n  a\n  b", "f = do\n  a\n    b"),
        (".f90", "!$omp parallel\nx = 1", "x = 1"),
        (".txt", "One.\n\nTwo.", "One. Two."),
        (".md", "- a\n  - b", "- a\n- b"),
        (".py", "x = 2", "x = 2  # tune 1..9"),
        (".py", "x = 2  # tune 1..5", "x = 2  # tune 1..9"),
        (".py", "x = 2  # tune 1..9\ny = 2", "x = 2\ny = 2  # tune 1..9"),
        (".py", "x = 2", "x = 2\n# TERMS-START\n# TERMS-END"),
        (".py", "assert x", "#!/usr/bin/python3 -O\nassert x"),
        (".cpp", "int x = 2;", "int x = 2;  // tune 1..9"),
        (".sh", "x=2", "x=2  # tune 1..9"),
    ],
)
def test_layout_marks_and_directives_with_meaning_make_a_program_different(extension, first, second):
    assert Language(extension).fingerprint(first) != Language(extension).fingerprint(second)


def test_unmarked_python_keeps_the_fingerprint_of_release_1():
    source = "#!/usr/bin/env python3\n# EVOLVE-BLOCK-START\nx = f(1, 'a')  # note\n# EVOLVE-BLOCK-END\n"
    assert PYTHON.fingerprint(source) == "cb00459f05316c6cb6b03d9f"
