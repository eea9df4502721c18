// Stands for the parent's code that does not use onepass.
int unrelated() { return 0; }
