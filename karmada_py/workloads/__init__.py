"""Users' objects: how a template is read, interpreted and overridden, and how it is kept on a member."""
