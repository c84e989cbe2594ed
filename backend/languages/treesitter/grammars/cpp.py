"""C++."""

from dataclasses import replace

import tree_sitter_cpp

from pando.backend.languages.treesitter.description import bracketed, named_by
from pando.backend.languages.treesitter.grammar import Grammar
from pando.backend.languages.treesitter.grammars import c

DESCRIPTION = replace(
    c.DESCRIPTION,
    title="C++",
    reader=Grammar(tree_sitter_cpp.language),
    lists={
        **c.DESCRIPTION.lists,
        "template_parameter_list": bracketed("type-parameters", "<>", inline=True),
        "template_argument_list": bracketed("type-arguments", "<>", inline=True),
    },
    declarations={
        **c.DESCRIPTION.declarations,
        "namespace_definition": "namespace",
        "namespace_alias_definition": "alias",
        "alias_declaration": "type",
        "concept_definition": "type",
        "type_parameter_declaration": named_by("type-parameter", "type_identifier"),
        "variadic_type_parameter_declaration": named_by("type-parameter", "type_identifier"),
        "optional_type_parameter_declaration": "type-parameter",
    },
)
