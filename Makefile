# Where src/set-up puts Node.js and rustup puts Cargo, also when they have only just been installed.
export PATH := $(CURDIR)/.node/bin:$(or $(CARGO_HOME),$(HOME)/.cargo)/bin:$(PATH)
MVN := mvn --batch-mode --no-transfer-progress $(MAVEN_FLAGS)

.PHONY: bench dist demo golden test guest-test memcheck package-test soak

dist:
	@src/set-up build
	rm -rf target/dist backend/target/classes/console
	$(MVN) --quiet -DskipTests -Dmaven.test.skip --projects '!e2e' package
	src/archive-classes target/dist
	src/package target/dist target

demo: dist
	target/dist/bin/hotblock demo

test:
	@src/set-up test
	@src/run-tests

memcheck:
	@src/set-up memcheck
	engine-native/memcheck

# An earlier release, by its commit or tag, built from the project's history.
target/release-%/target/dist:
	rm -rf 'target/release-$*'
	git clone --quiet --no-checkout . 'target/release-$*'
	git -C 'target/release-$*' checkout --quiet --detach "$$(git rev-parse '$*')"
	$(MAKE) -C 'target/release-$*' dist

# The last release with pools of format 1, which the benchmark measures beside.
FIRST_RELEASE ?= target/release-c997d26/target/dist

# Debian keeps tgtd there.
bench: PATH := $(PATH):/usr/sbin
bench: dist $(if $(PARTS),$(if $(findstring pools,$(PARTS)),$(FIRST_RELEASE)),$(FIRST_RELEASE))
	@src/set-up bench
	cd engine-native && cargo build --quiet --release --locked --package hotblock-load
	$(MVN) --quiet --projects e2e -Dtest=BenchCheck -Dbench.parts='$(PARTS)' -Dbench.quick='$(QUICK)' -Dbench.dir='$(DIR)' \
		-Dbench.first='$(abspath $(FIRST_RELEASE))' test-compile surefire:test

guest-test: dist
	@src/set-up guest
	e2e/guest/build target/guest target/dist
	$(MVN) --projects e2e -Dtest=LinuxGuestCheck,HotPlugCheck,ThinSnapshotsCheck test-compile surefire:test

# RELEASE is a commit or a tag.
golden:
	@test -n '$(RELEASE)' || { echo 'Usage: make golden RELEASE=COMMIT' >&2; exit 2; }
	@src/set-up golden
	$(MAKE) 'target/release-$(RELEASE)/target/dist'
	$(MVN) --quiet --projects e2e -Dmdep.outputFile=target/classpath test-compile dependency:build-classpath
	e2e/golden/write 'target/release-$(RELEASE)/target/dist' "e2e/target/test-classes:$$(cat e2e/target/classpath)" \
		'e2e/golden/$(RELEASE).tar.xz'

package-test: dist
	@src/set-up package
	e2e/packages/with-podman $(MVN) --projects e2e -Dtest=InstallCheck,ImageCheck test-compile surefire:test

SOAK_MINUTES ?= 30
SOAK_SEED ?= 1

soak: dist
	@src/set-up soak
	$(MVN) --quiet --projects e2e -Dtest=SoakCheck -Dsoak.minutes=$(SOAK_MINUTES) -Dsoak.seed=$(SOAK_SEED) \
		test-compile surefire:test
