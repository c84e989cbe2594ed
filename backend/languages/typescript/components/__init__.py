"""Vue and Svelte components: their trees, and their part in the TypeScript program."""
