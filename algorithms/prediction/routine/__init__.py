"""Daily routines: where each object usually is at each time of day.

The day is divided into *slots*, such as 06:00-09:00. A *period* is one slot on one date, and a *time bin*
is one slot on one day type, such as weekdays. A `Routine` counts each object's weight at each place in
each time bin. The method `k-means` is that of Hu, Zhu and Ma (2017): it counts fixes in regions that all
objects share. The default method `auto` counts dwell time at places that it detects for each object.
"""
