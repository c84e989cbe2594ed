"""Where the rows of a pane come to rest."""

from pando.widgets.row_list import Row, RowList
from support.workstation import asynchronous, workstation_on


@asynchronous
async def test_a_jump_ends_alike_before_and_after_the_resize_that_comes_with_it(checkout):
    async with workstation_on(checkout({"a.txt": ""})) as person:
        await person.sees("@ 1", "#history")
        await person.code.mount(pane := RowList())
        person.code.set_focus(pane)

        async def resize(height):
            pane.styles.height = height
            await person.pilot.pause()
            await person.settle()
            assert pane.size.height == height

        async def top_after_jump(row, height_then, height_now):
            await resize(height_then)
            pane.show_rows([Row([(str(number), "")]) for number in range(100)])
            await person.pilot.pause()
            pane.place_cursor(row, centre=True)
            await resize(height_now)
            return pane.scroll_offset.y

        for row, other, final in ((40, 5, 2), (40, 2, 12), (6, 3, 12)):
            assert await top_after_jump(row, other, final) == await top_after_jump(row, final, final)

        assert await top_after_jump(40, 9, 9) == 37
        await person.press("j")
        await resize(12)
        assert pane.scroll_offset.y == 37


def test_a_file_stays_open_while_the_cursor_is_between_its_declarations(project):
    opened = project({"a.ts": "export const one = 1;\n\nconsole.log(one);\nexport const two = 2;\n"})

    def names(**spot):
        reveal = {"documentId": str(opened.entry("a.ts").document_id), **spot}
        rows = opened.ok("pane-nodes", by=None, snapshotId="1", opened=[], reveal=reveal)["rows"]
        return [row["name"] for row in rows if row["depth"]]

    assert names(line=3) == names(line=1, column=13) == ["one", "two"] and names() == []
