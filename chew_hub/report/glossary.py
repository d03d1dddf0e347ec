"""The manual's table of measures. `python -m chew_hub.report.glossary` prints it."""

from collections import defaultdict

from chew_hub.task import TASKS


def glossary() -> str:
    """Every registered task's measures, in Markdown."""
    users = defaultdict(list)
    for task in TASKS.values():
        for measure in task.measures:
            columns = " and ".join(f"`{column.format('LABEL')}`" for column in measure.columns)
            definition = measure.definition + f" In tables, {columns}." * bool(columns)
            users[measure.key, measure.unit, definition].append(task.name)
    lines = ["| Measure | Unit | Tasks | Definition |", "|---|---|---|---|"]
    for (key, unit, definition), names in users.items():
        tasks = "All" if len(names) == len(TASKS) else ", ".join(names)
        lines.append(f"| `{key}` | {unit} | {tasks} | {definition} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(glossary())
