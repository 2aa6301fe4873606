"""HTML that notebooks and feedback pages share."""
