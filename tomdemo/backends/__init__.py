"""Language and video models, and the devices they run on."""
