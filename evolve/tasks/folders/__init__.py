"""Tasks that are folders, laid out as in the peer frameworks: OpenEvolve, SkyDiscover and ShinkaEvolve."""
