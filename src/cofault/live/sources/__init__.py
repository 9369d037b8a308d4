"""Where rows come from: a pipe, or a broker."""
