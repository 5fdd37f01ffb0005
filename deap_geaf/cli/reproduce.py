"""``deap-geaf reproduce``: a paper's experiments, and a report beside its figures."""

from importlib import import_module
from pathlib import Path

from deap_geaf.cli.session import Session
from deap_geaf.cli.workspace import Workspace
from deap_geaf.storage import replacing

_PAPERS = {"activations": "geaf", "behaviors": "neuromodulation"}
_QUICK = "**A quick run: its budget is far below the paper's, so disagreements mean little.**\n\n"


def run(workspace: Workspace, as_json: bool) -> None:
    options, folder = workspace.options, workspace.directory
    paper = import_module(f"deap_geaf.papers.{_PAPERS[options.paper]}")
    studies = paper.studies(
        options.names or (), options.size, options.data_dir and Path(options.data_dir)
    )
    workspace.begin()
    results = {}
    # Each outcome is saved as it arrives, so a signal may as well act at once.
    with Session(workspace, f"reproduce {options.paper}", {}, graceful=False) as session:
        for study in studies:
            results[study.name] = study.run(
                folder / "outcomes",
                jobs=options.jobs,
                cluster=session.cluster,
                logger=session.logger,
                progress=session.bar(study.name, len(study.conditions) * len(study.seeds)),
            )
        text = (_QUICK if options.size == "quick" else "") + paper.report(results)
        with replacing(folder / "report.md") as file:
            file.write(text.encode())
        files = [folder / "report.md"]
        for name, figure in paper.figures(results):
            with replacing(folder / name) as file:
                figure.savefig(file, format=Path(name).suffix[1:])
            files.append(folder / name)
        session.describe([f"The paper on {options.paper} beside our results: see report.md."])
        if session.logger:
            for path in files:
                session.logger.log_artifact(path)
    result = {
        "report": str(files[0].absolute()),
        "run_id": session.logger and session.logger.run_id,
    }
    session.report(as_json, result, [text, f"The report and its figures are in {folder}."])
