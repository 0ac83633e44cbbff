-- The account of cbm-prolog, cbm-epilog and administrators: the only one, besides the schema's
-- owner, that can change a licence's state. Create it first; see docs/administration.md.
GRANT SELECT ON cbm.schema_migrations TO cbm_node;
GRANT SELECT, INSERT, UPDATE ON cbm.licenses TO cbm_node;

-- Ordinary users only look.
GRANT SELECT ON cbm.licenses TO cbm_user;
