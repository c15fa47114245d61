INSERT INTO t (kernel, size, ok, time, unit) VALUES ('it''s', '8', '1', '1.50', 'us');
