"""Grid worlds (Baker, Jara-Ettinger, Saxe and Tenenbaum, 2017): an exact POMDP planner, and its observer."""
