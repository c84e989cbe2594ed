"""The app: Vite's own React template, with a small shop added."""

import hashlib
import subprocess
import tomllib
from pathlib import Path

from benchmarks.corpora import cached

_SHOP = Path(__file__).with_name("app.toml").read_text()
_MAKE = """
npx -y create-vite@9.4.1 . --template react-ts --no-interactive
npm pkg set name=shop scripts.test='vitest run'
sed -i "s|^import './App.css'|import { Shop } from './Shop.tsx'\\n&|" src/App.tsx
sed -i "s|^\\( *\\)<section id=.spacer.*|\\1<Shop />\\n&|" src/App.tsx
npm install --save-dev vitest@4.1.12
"""


def app() -> Path:
    """It is shared: copy it before writing to it."""

    def build(folder: Path) -> None:
        subprocess.run(["bash", "-ec", _MAKE], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        for path, text in tomllib.loads(_SHOP).items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text)

    return cached("everyday-" + hashlib.sha256((_MAKE + _SHOP).encode()).hexdigest()[:8], build)
