"""The extension points of the scheduling cycle, and the code that runs plugins and extenders at them."""
