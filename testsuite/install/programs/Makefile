app: app.c

install: app
	install -D app $(DESTDIR)/usr/bin/app
	install -d $(DESTDIR)/usr/share/pkgconfig
	echo 'Cflags: $(CC) $(filter-out -ffile-prefix-map=%,$(CFLAGS)) $(LDFLAGS)' \
		>$(DESTDIR)/usr/share/pkgconfig/app.pc
