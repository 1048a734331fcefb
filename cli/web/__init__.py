"""The server behind `kostky serve`, and in static/ its page."""
