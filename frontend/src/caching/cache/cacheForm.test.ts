import { expect, test } from 'vitest';
import { type CacheValues, NEW_SHARED, requestOf, valuesOf, withAdvice } from './cacheForm';

const ADVICE = { ioType: 'database', cacheBytes: 50e9 };

const advised = (values: Partial<CacheValues>) => requestOf(withAdvice({ ...valuesOf(null, []), ...values }, ADVICE));

test('the advised size reaches the request, wherever the cache is', () => {
  expect(advised({})).toMatchObject({ ioType: 'database', sizeBytes: 50e9 });
  expect(advised({ sharedCache: 'fast', maxShareBytes: '1 TB' })).toMatchObject({
    minShareBytes: 50e9,
    maxShareBytes: 1e12,
  });
  expect(advised({ sharedCache: 'fast', maxShareBytes: '1 GB' })).toMatchObject({
    minShareBytes: 50e9,
    maxShareBytes: 50e9,
  });
  expect(advised({ sharedCache: NEW_SHARED, sizeBytes: '1 GB' })).toMatchObject({
    newSharedCache: 'shared',
    sizeBytes: undefined,
    minShareBytes: 50e9,
  });
});
