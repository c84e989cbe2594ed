"""Projects with Vue or Svelte installed."""

import json
import subprocess

from benchmarks.components import tools

OPTIONS = {"strict": True, "target": "es2022", "module": "esnext", "moduleResolution": "bundler", "types": []}
OPTIONS |= {"skipLibCheck": True, "noEmit": True, "allowJs": True, "verbatimModuleSyntax": True}
SETTINGS = {"tsconfig.json": json.dumps({"compilerOptions": OPTIONS}), "package.json": '{"type": "module"}'}


def install_above(folder, framework):
    """The projects in `folder` then find the framework, and Pando has no dependencies of theirs to copy."""
    subprocess.run(["cp", "-a", "--reflink=auto", tools(framework), folder], check=True)


def vue(script, template="<p />"):
    return f'<script setup lang="ts">\n{script}\n</script>\n<template>{template}</template>\n'


def svelte(script, markup="<p></p>"):
    return f'<script lang="ts">\n{script}\n</script>\n{markup}\n'
