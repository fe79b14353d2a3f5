"""Tasks that are folders, as OpenEvolve, SkyDiscover and ShinkaEvolve lay them out."""
