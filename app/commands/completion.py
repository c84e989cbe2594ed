"""pando completion"""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete Pando's commands. Save it once:

    \b
    pando completion bash > ~/.local/share/bash-completion/completions/pando
    pando completion zsh > ~/.zfunc/_pando      # a folder of your fpath
    pando completion fish > ~/.config/fish/completions/pando.fish
    """
    script = _SHELLS[shell](context.find_root().command, {}, "pando", "_PANDO_COMPLETE").source()
    # Click's own test for zsh holds only while the file is first loaded, so the second Tab would do nothing.
    click.echo(script.replace("$zsh_eval_context[-1] == loadautofunc", "$funcstack[1] == _pando"))
