"""`mine_folder`: resumable processing of a directory of fixes in shards, locally or on Dask."""
