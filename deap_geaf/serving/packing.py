"""A model as the text that its served form reads."""

from typing import Any

from deap_geaf.errors import InputError
from deap_geaf.exporting.documents import write_document
from deap_geaf.expressions.opcodes import postfix
from deap_geaf.searching import Head


def pack(model: Any) -> tuple[str, str]:
    """The module that serves it, and the text."""
    if model.heads[0].task is None:
        from deap_geaf.activations.export.source import document_of

        document = {"columns": model.head().columns, "model": document_of(model)}
        return f"{__package__}.dense", write_document(document)

    from deap_geaf.behaviors import PlainModel  # JAX loads slowly

    if any(task.interface for task in model.tasks):
        raise InputError("a model of episodes cannot be served; use its controller, or export it")
    name, network = (
        ("plain", _plain) if isinstance(model, PlainModel) else ("modulated", _modulated)
    )
    tasks = [_task(model, head) | {"network": network(model, head.task)} for head in model.heads]
    return f"{__package__}.{name}", write_document(tasks)


def _task(model: Any, head: Head) -> dict[str, Any]:
    task = model.task(head.task)
    return {
        "columns": head.columns,
        "preprocessor": head.preprocessor and head.preprocessor.to_json(),
        "target": vars(head.target),
        "kind": task.kind,
        "picture": task.picture,
        "inputs": model.n_inputs,
        "outputs": task.outputs,
    }


def _modulated(model: Any, task: str | None) -> dict[str, Any]:
    from deap_geaf.control.stepping import map_arrays

    networks = model.networks(task)
    return {
        "circuit": map_arrays(lambda array: array[0, 0], networks.circuit),
        "activation": postfix(networks.activations[0]),
        "steps": model.modulation.steps,
        "contrast": abs(2 * float(networks.nt[0, 0, 3]) - 1),
    }


def _plain(model: Any, task: str | None) -> dict[str, Any]:
    from deap_geaf.cppn.functions import ACTIVATIONS, AGGREGATIONS

    networks = model.networks(task)
    programs, links = networks.programs, networks.programs.links[["source", "weight"]].tolist()
    nodes = [
        (slot, ACTIVATIONS[f], AGGREGATIONS[g], bias, response, links[first:last])
        for _, f, g, slot, first, last, bias, response in programs.nodes.tolist()
    ]
    return {
        "nodes": nodes,
        "input_slots": [*range(programs.inputs)],
        "output_slots": [*range(programs.inputs, programs.inputs + programs.outputs)],
        "recurrent": programs.recurrent,
        "cues": networks.cues[0].tolist(),
        "outputs": networks.outputs,
    }
