"""Loading of Processing outputs into a project, with the names and styles that the toolbox gives them."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)


def run_algorithm_into_project(
    project: QgsProject,
    algorithm_id: str,
    parameters: dict[str, Any],
    destinations: dict[str, str],
) -> dict[str, Any]:
    """Run a Processing algorithm and add its output layers to `project`.

    Parameters
    ----------
    project : QgsProject
        The project that receives the layers.
    algorithm_id : str
        The id with its provider, such as "trackminer:buildtrips".
    parameters : dict
        The parameter values, other than `destinations`.
    destinations : dict
        The path or URI of each output layer to load, by output name.

    Returns
    -------
    dict
        The algorithm's results, in which each output in `destinations` is a styled layer.
    """
    import processing

    context = QgsProcessingContext()
    context.setProject(project)
    output_definitions = {
        name: QgsProcessingOutputLayerDefinition(destination, project)
        for name, destination in destinations.items()
    }
    results = processing.run(
        algorithm_id,
        {**parameters, **output_definitions},
        context=context,
        feedback=QgsProcessingFeedback(),
        is_child_algorithm=True,  # leaves the layers in `context`, and returns their URIs
    )
    output_uris = {name: results[name] for name in destinations}
    return {**results, **add_outputs_to_project(project, output_uris, context)}


def add_outputs_to_project(
    project: QgsProject, output_uris: dict[str, str], context: QgsProcessingContext
) -> dict[str, QgsVectorLayer]:
    """Style and name the output layers of a finished run, and move them from `context` to `project`.

    Both `output_uris` and the returned layers are keyed by output name.
    """
    layers = {}
    for name, uri in output_uris.items():
        layer = QgsProcessingUtils.mapLayerFromString(uri, context)
        layer_details = context.layerToLoadOnCompletionDetails(uri)
        if post_processor := layer_details.postProcessor():
            post_processor.postProcessLayer(layer, context, QgsProcessingFeedback())
        layer.setName(layer_details.name)
        layers[name] = project.addMapLayer(context.temporaryLayerStore().takeMapLayer(layer))
    return layers
