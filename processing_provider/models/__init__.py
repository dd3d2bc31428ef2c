"""The Processing models that are bundled with the plugin. Edit them in the QGIS model designer."""

from __future__ import annotations

from pathlib import Path
from typing import Any, override

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingOutputLayerDefinition,
)

from ..framework.lifecycle import AlgorithmLifecycle, PreparedRun
from ..framework.messages import create_canceled_exception
from ..libraries import require_libraries
from ..parameters.builders import is_report_parameter
from ..styles.apply import StyleFunction
from ..text import tr
from ..writers.staged_output import StagedOutput

MODEL_FILES = sorted(Path(__file__).parent.glob("*.model3"))


class BundledModel(AlgorithmLifecycle, QgsProcessingModelAlgorithm):
    """A model with translated texts, whose algorithm id is the stem of its file `path`."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.fromFile(str(path))
        self.setSourceFilePath(str(path))
        for parameter in self.parameterDefinitions():
            parameter.setDescription(tr(parameter.description()))
            parameter.setHelp(tr(parameter.help()) or self._find_step_help(parameter.name()))
        for output in self.destinationParameterDefinitions():
            model_metadata = output.metadata()
            step = self.childAlgorithm(model_metadata["_modelChildId"])
            step_output_id = step.modelOutput(
                model_metadata["_modelChildOutputName"]
            ).childOutputName()
            if step.algorithm():
                output.setMetadata(
                    {
                        **step.algorithm().parameterDefinition(step_output_id).metadata(),
                        **model_metadata,
                    }
                )
            if is_report_parameter(output):
                title = tr("Report: {tool}").format(tool=self.displayName())
                self.outputDefinition(output.name()).setDescription(title)

    def _find_step_help(self, parameter_id: str) -> str:
        """Return the tooltip of the first step's parameter that has the id `parameter_id`, or ""."""
        for step_id in sorted(self.childAlgorithms()):
            tool = self.childAlgorithm(step_id).algorithm()
            if tool and (definition := tool.parameterDefinition(parameter_id)):
                return definition.help()
        return ""

    @override
    def createInstance(self) -> BundledModel:
        return BundledModel(self.path)

    @override
    def name(self) -> str:
        return self.path.stem

    @override
    def displayName(self) -> str:
        return tr(super().name())

    @override
    def group(self) -> str:
        return tr("Models")

    @override
    def shortHelpString(self) -> str:
        return tr(self.helpContent()["ALG_DESC"])

    @override
    def run_prepared(
        self,
        prepared: PreparedRun,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        """Run the steps into staging locations, and commit those after the last has succeeded."""
        require_libraries("scipy")
        output_set = prepared.output_set
        staged_outputs = {
            name: staged for name, staged in output_set.staged_outputs.items() if staged.staging_uri
        }
        staging_values = {
            name: _redirect_to_staging(parameters[name], staged)
            for name, staged in staged_outputs.items()
        }
        # QGIS gives a step its own default, and not the model's, for a parameter that is omitted.
        defaults = {
            definition.name(): definition.defaultValue()
            for definition in self.parameterDefinitions()
            if not definition.isDestination() and definition.defaultValue() is not None
        }
        values = {**defaults, **parameters, **prepared.uri_layers, **staging_values}
        try:
            with output_set.defer_step_commits():
                results = QgsProcessingModelAlgorithm.processAlgorithm(
                    self, values, context, feedback
                )
        finally:
            staging_uris = {staged.staging_uri for staged in staged_outputs.values()}
            load_options = _release_staged_layers(staging_uris, context)
        if feedback.isCanceled():
            raise create_canceled_exception()
        for name in staged_outputs.keys() & results.keys():
            output_set.mark_written(name, *load_options.get(results[name], ()))
        committed_uris = output_set.commit_outputs()
        final_uris = {results[name]: uri for name, uri in committed_uris.items()}
        for step_results in results.get("CHILD_RESULTS", {}).values():
            for name, value in step_results.items():
                if isinstance(value, str):
                    step_results[name] = final_uris.get(value, value)
        return {**results, **committed_uris}


def _redirect_to_staging(value: Any, staged: StagedOutput) -> Any:
    """Return the destination `value` with its URI replaced by the staging URI of `staged`."""
    if not isinstance(value, QgsProcessingOutputLayerDefinition):
        return staged.staging_uri
    return QgsProcessingOutputLayerDefinition(staged.staging_uri, value.destinationProject)


def _release_staged_layers(
    staging_uris: set[str], context: QgsProcessingContext
) -> dict[str, tuple[StyleFunction | None, int]]:
    """Close the layers that the steps opened at `staging_uris`, and cancel their loading.

    Return the style function and the sort key with which each would have been loaded, by URI.
    """
    store = context.temporaryLayerStore()
    staging_paths = {uri.partition("|")[0] for uri in staging_uris}
    for layer_id, layer in store.mapLayers().items():
        if layer.source().partition("|")[0] in staging_paths:
            layer.reload()  # closes the pooled connections, which would block a rename on Windows
            store.removeMapLayer(layer_id)
    layers_to_load = context.layersToLoadOnCompletion()
    details_by_uri = {
        uri: layers_to_load.pop(uri) for uri in list(layers_to_load) if uri in staging_uris
    }
    load_options = {
        uri: (getattr(details.postProcessor(), "style", None), details.layerSortKey)
        for uri, details in details_by_uri.items()
    }
    context.setLayersToLoadOnCompletion(layers_to_load)
    return load_options
