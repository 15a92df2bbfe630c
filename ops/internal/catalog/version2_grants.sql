-- This lets each PostgreSQL role do with the new tables and views what it may do with the tracklets.
DO $$ DECLARE g record; BEGIN
FOR g IN SELECT (aclexplode(coalesce(relacl, acldefault('r', relowner)))).*
	FROM pg_class WHERE oid = 'catalog_decisions'::regclass LOOP
	EXECUTE format('GRANT %s ON catalog_forces, catalog_kinds, catalog_residuals, catalog_parameters, catalog_estimates,
		catalog_events, catalog_pieces, catalog_suspects,
		catalog_watch, catalog_retracted, catalog_receipts, catalog_tracklets, catalog_history TO %s',
		g.privilege_type, CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END);
END LOOP; END $$
