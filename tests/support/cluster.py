"""A local Dask cluster for tests and benchmarks."""

from support.tracks import REPOSITORY_ROOT


def start_dask_client(**client_options):
    """Return a `distributed.Client` with two single-threaded local workers and `client_options`."""
    from distributed import Client

    # Each worker is a new process. It must register the checkout as the package `trackminer`,
    # because the checkout's directory can have any name.
    loader_path = str(REPOSITORY_ROOT / "tests" / "support" / "checkout.py")
    return Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        preload=[f"import runpy; runpy.run_path({loader_path!r})"],
        **client_options,
    )
