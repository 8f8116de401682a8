"""Normal forms and simplification that use what is known about the symbols."""
