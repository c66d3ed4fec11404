from msdasr.reports.document import Heading, Paragraph, Table, as_markdown


def test_markdown_lines_up_and_keeps_text_as_text():
    parts = [Heading("_a_"), Table(["name", "n"], [["f1_mean_hz", "12"], ["<b>|", "1234"]])]
    assert as_markdown("T", parts, above=[Paragraph("Mind.", warning=True)], level=2).splitlines() == [
        *("**Mind.**", "", "## T", "", r"### \_a\_", ""),
        "| name       |    n |",
        "| ---------- | ---: |",
        "| f1_mean_hz |   12 |",
        r"| \<b>\|     | 1234 |",
    ]
