def pytest_terminal_summary(terminalreporter):
    """Prints the table of docs/fit.md."""
    reports = [report for outcome in ("passed", "failed") for report in terminalreporter.getreports(outcome)]
    rows = [value for report in reports for name, value in report.user_properties if name == "row"]
    if rows:
        terminalreporter.section("fit")
        lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
        for cells in lines:
            terminalreporter.line(f"| {' | '.join(cells)} |")
