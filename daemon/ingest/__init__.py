"""From a file in a folder to a row in the tracker."""
