"""A demonstration of the main tools on the bundled sample of ship positions.

Run `python -m trackminer.plugin.demo OUTPUT_DIRECTORY`. It prints a summary, and writes a GeoPackage,
map images, HTML reports and a QGIS project. A tool is one of the plugin's Processing algorithms.
"""

from __future__ import annotations

import sys
from itertools import islice
from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsProject, QgsVectorLayer

from ..algorithms.timestamps.time_zones import HOUR_S
from . import sample
from .print_layout import export_map
from .project_outputs import run_algorithm_into_project
from .standalone import start

_PREDICTION_TIME = "2020-12-06T13:20:00Z"
"""A Sunday, at 08:20 in New York."""
_WARNING_TIME = "2020-12-04T16:08:30Z"
"""A Friday, at 11:08 in New York, when many ferries are running."""
_FORECAST_HORIZON_MINUTES = 10
_ENCOUNTER_DISTANCE_M = 200
_ANOMALY_START_DATE = "2020-12-06"
"""Fixes before this date are the training data, and later fixes are scored for anomalies."""
_LOCAL_TIME_ZONE = "America/New_York"
_PRINTED_ALERT_COUNT = 3


class DemoProject:
    """A QGIS project with the sample layers, whose outputs are written to `output_directory`."""

    def __init__(self, output_directory: Path) -> None:
        output_directory.mkdir(parents=True, exist_ok=True)
        self._output_directory = output_directory
        self._geopackage_path = output_directory / "trackminer.gpkg"
        self._geopackage_path.unlink(missing_ok=True)
        self._project = QgsProject.instance()
        self._project.setCrs(sample.get_map_crs())
        self._project.setBackgroundColor(sample.WATER_COLOR)
        self._land_layer = self._project.addMapLayer(sample.open_land_layer("Land"))
        self.point_layer = self._project.addMapLayer(
            sample.open_sample(output_directory / "harbour.gpkg", "Ship positions")
        )

    def run_tool(
        self, tool_id: str, parameters: dict[str, Any], **table_names: str
    ) -> dict[str, Any]:
        """Run a tool and return its results.

        Each keyword names an output, which is written to that table of the GeoPackage and added to
        the project.
        """
        destinations = {
            output_name: f"ogr:dbname='{self._geopackage_path}' table=\"{table_name}\""
            for output_name, table_name in table_names.items()
        }
        return run_algorithm_into_project(
            self._project, f"trackminer:{tool_id}", parameters, destinations
        )

    def run_evaluation(
        self, tool_id: str, parameters: dict[str, Any], report_name: str
    ) -> list[QgsFeature]:
        """Run an evaluation tool, save its report, and return its summary, a feature per method."""
        import processing

        destinations = {"SUMMARY": "TEMPORARY_OUTPUT", "REPORT": self.get_report_path(report_name)}
        results = processing.run(f"trackminer:{tool_id}", {**parameters, **destinations})
        return list(results["SUMMARY"].getFeatures())

    def get_report_path(self, report_name: str) -> str:
        """Return the path of the HTML report called `report_name`."""
        return str(self._output_directory / f"{report_name}.html")

    def export_map(self, image_name: str, title: str, *layers: QgsVectorLayer) -> None:
        """Save a PNG map of `layers`, from top to bottom, over the sample layers."""
        export_map(
            self._project,
            title,
            [*layers, self.point_layer, self._land_layer],
            self._output_directory / f"{image_name}.png",
            sample.get_map_extent(),
        )

    def save_project(self, visible_outputs: list[QgsVectorLayer]) -> None:
        """Write the project file, with only `visible_outputs` and the sample layers visible."""
        visible_layers = (*visible_outputs, self.point_layer, self._land_layer)
        for node in self._project.layerTreeRoot().findLayers():
            node.setItemVisibilityChecked(node.layer() in visible_layers)
        self._project.viewSettings().setDefaultViewExtent(sample.get_map_extent())
        if not self._project.write(str(self._output_directory / "trackminer.qgz")):
            raise OSError(self._project.error())


def format_median_errors(summary: list[QgsFeature]) -> str:
    """Return the median position error of each method in the `summary` of an evaluation."""
    return ", ".join(f"{row['method']} {row['median_error_m']:,.0f} m" for row in summary)


def clean_sample(demo: DemoProject) -> dict[str, Any]:
    """Remove invalid fixes, and return the tool parameters that select the cleaned tracks."""
    cleaning = demo.run_tool(
        "cleanpoints",
        {"INPUT": demo.point_layer, **sample.FIELD_PARAMETERS},
        OUTPUT="clean_points",
        REJECTED="rejected_points",
    )
    print(
        f"Cleaning: {cleaning['NUM_REJECTED']} of {demo.point_layer.featureCount():,} ship "
        "positions were rejected."
    )
    return {"INPUT": cleaning["OUTPUT"], **sample.FIELD_PARAMETERS}


def run_route_tools(demo: DemoProject, track_parameters: dict[str, Any]) -> list[QgsVectorLayer]:
    """Find frequent routes and predict each ship's route. Return the layers of the map."""
    trips = demo.run_tool("buildtrips", track_parameters, OUTPUT="trips")
    demo.run_tool("hexdensity", {"INPUT": trips["OUTPUT"]}, OUTPUT="density")
    routes = demo.run_tool("frequentroutes", {"INPUT": trips["OUTPUT"]}, OUTPUT="frequent_routes")
    top_route = next(routes["OUTPUT"].getFeatures())
    print(
        f"Routes: {trips['NUM_TRIPS']:,} trips and {routes['NUM_ROUTES']} frequent routes. The "
        f"most frequent route has {top_route['count']} trips by {top_route['n_objects']} ships."
    )

    forecast_parameters = {**track_parameters, "HORIZON": _FORECAST_HORIZON_MINUTES}
    prediction = demo.run_tool(
        "predictroute",
        {**forecast_parameters, "AS_OF": _PREDICTION_TIME},
        CELLS="predicted_cells",
        OUTPUT="predicted_routes",
        POSITIONS="predicted_positions",
    )
    summary = demo.run_evaluation("evaluateroute", forecast_parameters, "route-prediction")
    print(f"  Routes were predicted for {prediction['NUM_PREDICTED']} ships.")
    print(
        f"  Median position error after {_FORECAST_HORIZON_MINUTES} minutes, by method: "
        f"{format_median_errors(summary)}."
    )
    layers = [prediction["POSITIONS"], prediction["OUTPUT"], routes["OUTPUT"]]
    title = (
        "New York harbour: frequent routes, and predicted ship positions in "
        f"{_FORECAST_HORIZON_MINUTES} minutes"
    )
    demo.export_map("map", title, *layers)
    return layers


def run_early_warning(demo: DemoProject, track_parameters: dict[str, Any]) -> list[QgsVectorLayer]:
    """Predict which ships come close to each other. Return the layers of the map."""
    prediction = demo.run_tool(
        "predictencounters",
        {
            **track_parameters,
            "AS_OF": _WARNING_TIME,
            "HORIZON": _FORECAST_HORIZON_MINUTES,
            "MAX_DISTANCE": _ENCOUNTER_DISTANCE_M,
            "LOCAL_ZONE": _LOCAL_TIME_ZONE,
            "KNOTS": True,
            "REPORT": demo.get_report_path("predicted-encounters"),
        },
        PATHS="encounter_paths",
        OUTPUT="predicted_encounters",
    )
    top = next(prediction["OUTPUT"].getFeatures())
    print(
        f"Early warning: {top['name_a']} and {top['name_b']} come within {_ENCOUNTER_DISTANCE_M} m "
        f"in {_FORECAST_HORIZON_MINUTES} minutes with a probability of {top['probability']:.0%}. "
        f"At constant speed and course they would pass at {top['cpa_m']:,.0f} m."
    )
    layers = [prediction["OUTPUT"], prediction["PATHS"]]
    title = (
        f"New York harbour: predicted encounters in the next {_FORECAST_HORIZON_MINUTES} minutes"
    )
    demo.export_map("early-warning", title, *layers)
    return layers


def run_place_tools(demo: DemoProject, track_parameters: dict[str, Any]) -> None:
    """Detect stays and places, find flows and sequences between them, and predict next places."""
    stays = demo.run_tool("detectstays", track_parameters, OUTPUT="stays", PLACES="places")
    flows = demo.run_tool("placeflows", {"INPUT": stays["OUTPUT"]}, OUTPUT="flows")
    demo.run_tool(
        "predictnextplace", {**track_parameters, "AS_OF": _PREDICTION_TIME}, OUTPUT="next_places"
    )
    sequences = demo.run_tool(
        "frequentsequences",
        {"INPUT": stays["OUTPUT"], "MIN_COUNT": 2, "LOCAL_ZONE": _LOCAL_TIME_ZONE},
        OUTPUT="frequent_sequences",
    )
    summary = demo.run_evaluation("evaluatenextplace", track_parameters, "next-place")
    accuracies = ", ".join(f"{row['method']} {row['top1']:.0%}" for row in summary)
    print(
        f"Places: {stays['NUM_STAYS']:,} stays at {stays['NUM_PLACES']} places, and "
        f"{sequences['NUM_PATTERNS']} frequent sequences of places."
    )
    print(
        f"  Accuracy of the next place predicted halfway through a trip, by method: {accuracies}."
    )
    demo.export_map("places", "Places and the flows between them", stays["PLACES"], flows["OUTPUT"])


def run_routine_tools(demo: DemoProject, track_parameters: dict[str, Any]) -> None:
    """Learn each ship's daily routine, and predict its location from the time of day."""
    parameters = {**track_parameters, "LOCAL_ZONE": _LOCAL_TIME_ZONE}
    routine = demo.run_tool(
        "dailyroutine", {**parameters, "REPORT": demo.get_report_path("routines")}, OUTPUT="routine"
    )
    prediction = demo.run_tool(
        "predictbytime",
        {"INPUT": routine["OUTPUT"], "WHEN": "2020-12-08 03:00", "TOP": 1},
        OUTPUT="usual_places",
    )
    summary = demo.run_evaluation("evaluatebytime", parameters, "place-by-time")
    print(
        "Daily routines: median error of the location predicted from the time of day, by method: "
        f"{format_median_errors(summary)}."
    )
    demo.export_map(
        "routines", "Most likely location of each ship on a weekday at 03:00", prediction["OUTPUT"]
    )


def run_encounter_tools(demo: DemoProject, track_parameters: dict[str, Any]) -> None:
    """Rank pairs of ships by their daily co-occurrence, and find their encounters."""
    cooccurrence = demo.run_tool(
        "dailycooccurrence",
        {**track_parameters, "LOCAL_ZONE": _LOCAL_TIME_ZONE},
        OUTPUT="daily_cooccurrence",
    )
    demo.run_tool(
        "rankpairs",
        {"INPUT": cooccurrence["OUTPUT"], "REPORT": demo.get_report_path("pairs")},
        OUTPUT="ranked_pairs",
    )
    encounters = demo.run_tool(
        "findencounters",
        {**track_parameters, "REPORT": demo.get_report_path("encounters")},
        OUTPUT="encounters",
        PAIRS="encounter_pairs",
        GROUPS="groups",
    )
    top_pair = next(encounters["PAIRS"].getFeatures())
    print(
        f"Encounters: {encounters['NUM_ENCOUNTERS']:,} found. Ships {top_pair['object_a']} and "
        f"{top_pair['object_b']} were together for {top_pair['duration_s'] / HOUR_S:.0f} h, and "
        f"{top_pair['expected_s'] / HOUR_S:.0f} h would be expected by chance."
    )
    demo.export_map("encounters", "Encounters between ships", encounters["OUTPUT"])


def run_clustering_tool(demo: DemoProject, track_parameters: dict[str, Any]) -> None:
    """Cluster the trips by similarity."""
    clustering = demo.run_tool(
        "clustertracks",
        {**track_parameters, "REPORT": demo.get_report_path("clusters")},
        OUTPUT="clusters",
        CENTERS="cluster_centres",
    )
    print(
        f"Clustering: {clustering['NUM_CLUSTERS']} clusters of trips, and "
        f"{clustering['NUM_ABNORMAL']} abnormal trips."
    )
    demo.export_map("clusters", "The central trip of each cluster", clustering["CENTERS"])


def run_anomaly_tool(demo: DemoProject, track_parameters: dict[str, Any]) -> None:
    """Detect anomalies with the tool 'Watch list', and print the highest-scoring alerts."""
    anomalies = demo.run_tool(
        "watchlist",
        {
            **track_parameters,
            "START": _ANOMALY_START_DATE,
            "REPORT": demo.get_report_path("watch-list"),
        },
        OUTPUT="alerts",
        PATHS="alert_paths",
        RANKING="watch_list",
    )
    print(
        f"Watch list: {anomalies['NUM_ALERTS']} alerts from {_ANOMALY_START_DATE} onwards. Those "
        "with the highest scores:"
    )
    for alert in islice(anomalies["OUTPUT"].getFeatures(), _PRINTED_ALERT_COUNT):
        print(f"  {alert['object_name']}: {alert['explanation']}")
    demo.export_map(
        "watch-list", "Anomalies in the last two days", anomalies["OUTPUT"], anomalies["PATHS"]
    )


def run_demo(output_directory: Path) -> None:
    """Run every part of the demonstration, and write the results to `output_directory`."""
    start()
    demo = DemoProject(output_directory.resolve())
    track_parameters = clean_sample(demo)
    warning_layers = run_early_warning(demo, track_parameters)
    route_layers = run_route_tools(demo, track_parameters)
    run_place_tools(demo, track_parameters)
    run_routine_tools(demo, track_parameters)
    run_encounter_tools(demo, track_parameters)
    run_clustering_tool(demo, track_parameters)
    run_anomaly_tool(demo, track_parameters)
    demo.save_project([*warning_layers, *route_layers])
    print(f"The QGIS project trackminer.qgz, the maps and the reports are in {output_directory}")


if __name__ == "__main__":
    run_demo(Path(sys.argv[1]))
