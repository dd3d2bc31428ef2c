"""Prediction of the place where an object will stay next, and of its time of arrival (ETA).

`model` and `visit_model` are the entry points, and `evaluation` backtests them. A model keeps a
`StayHistory`, turns the latest data into `Queries`, ranks the candidate places of each query, and
estimates the times of departure and arrival.

Terms that all modules use:

stay
    A period that an object spends within a small radius.
place
    A cluster of stays, or a named location in a table of visits.
transition
    An object's arrival at a place (the destination) from its previous place (the origin).
query
    A request to predict one object's next place at one time.
fleet
    All objects in the history.

Times are Unix seconds. Positions are Cartesian points in metres.
"""
