"""Reports, exports, masks and mail, and where they go."""
