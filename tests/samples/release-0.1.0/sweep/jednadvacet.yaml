game: jednadvacet
