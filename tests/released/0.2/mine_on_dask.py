from distributed import Client
from trackminer import algorithms as tm

if __name__ == "__main__":
    mined = tm.mine_folder(
        "ais/2024", "mined", Client(), tm.FolderSettings(distance=100), ids="mmsi"
    )
    print(mined.tables["encounters"])
