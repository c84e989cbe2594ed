"""Writing splices as a file's author would write the code.

- `style`: a file's line ending, indent unit, semicolons, quotes and trailing commas.
- `extents`: a list value together with its separator and the comments that travel with it.
- `lists`: `arrange`, for any SyntaxList.
- `indentation`: old text as a `Kept` piece at another depth.

All of them give splices only. The caller's `Rewrite` names the values that it takes out in `removed`, and those
that come from another list in `moved`.
"""
