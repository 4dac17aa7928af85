"""The operator's pages, and the templates and figures that reports share."""
