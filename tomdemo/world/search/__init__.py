"""The agent model for a search: one person's actions, each scored over the actions available to them."""
