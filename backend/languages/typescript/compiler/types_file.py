"""The `types` option of a config, as a file of references.

For a program that was not opened from a config, the compiler looks these entries up from its own working folder, and
so finds only those under `@types`. A reference is looked up from the file that holds it, so `"types": ["vite/client"]`
becomes `/// <reference types="vite/client" />` in a file beside the config, which only the compiler sees.
"""

from dataclasses import dataclass

from pando.backend.model.refusal import Json

_EVERYTHING = "*"
NODE_MODULE_KINDS = range(100, 200)


@dataclass(frozen=True)
class TypesFile:
    """`other_options` are the config's, without the entries that the file stands for."""

    path: str
    text: str
    other_options: Json

    @staticmethod
    def of(options: Json) -> "TypesFile | None":
        entries = options.get("types") or []
        names = [name for name in entries if name != _EVERYTHING and name.isprintable() and '"' not in name]
        if not names:
            return None
        # The option's entries are resolved under this condition, whatever the package's own type.
        mode = "require" if options.get("module") in NODE_MODULE_KINDS else "import"
        text = "".join(f'/// <reference types="{name}" resolution-mode="{mode}" />\n' for name in names)
        others = options | {"types": [name for name in entries if name not in names]}
        return TypesFile(f"{options['configFilePath']}.pando-types.d.ts", text, others)
