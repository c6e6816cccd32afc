"""`spinodal compare`."""

from benchmarks.commands.options import Folders, OnlyBudgets, OnlyCases, OnlyMethods, read_results


def compare(folders: Folders, method: OnlyMethods = None, case: OnlyCases = None, budget: OnlyBudgets = None) -> None:
    """Set your rows beside the project's published ones, without making those again."""
    from benchmarks.console import say, terminal
    from benchmarks.outsiders.comparison import comparisons, pace_here
    from reports.analysis.ranking import rank
    from reports.analysis.standings import published_standings
    from reports.render.terminal import print_sheet

    boards, published, console = rank(read_results(folders, method, case, budget)), published_standings(), terminal()
    pace = pace_here(published, console)
    for board, sheets in [(board, list(comparisons(board, published, pace))) for board in boards]:
        for sheet in sheets:
            print_sheet(sheet, console)
        if not sheets:
            say(console, f"{board.title}: no published row has this case, track, and optimizer or kind of device.")
